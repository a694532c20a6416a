"""From labelled rows and a goal to a rule: search, smoothing, guarantees and calibration."""
