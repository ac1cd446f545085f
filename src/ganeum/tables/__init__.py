"""Reading files and data frames into typed tables, and writing tables to files."""
