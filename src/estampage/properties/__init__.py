"""What a piece is: its period, script group, material, place and findspot."""
