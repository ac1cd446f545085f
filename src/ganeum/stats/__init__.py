"""Statistics on arrays: metrics, intervals, hypothesis tests, decision rules and calibration."""
