from ganeum.cli import main

main()
