"""From logs to store and site, as a library. The daemon and `runstitch scan` are its users."""
