"""Music and mathematics: no ports, sockets, clocks or terminal."""
