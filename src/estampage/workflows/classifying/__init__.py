"""Saying what each piece is: its period, script group, material and position."""
