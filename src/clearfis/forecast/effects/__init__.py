"""What moves a series from outside: the calendar, and inputs that are known ahead, at once or after a delay."""
