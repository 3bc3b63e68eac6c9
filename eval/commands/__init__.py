"""Every command, timed through each interface."""
