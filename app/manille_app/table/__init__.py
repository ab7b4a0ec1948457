"""The card table. The games are played here, on the server; page/ only shows them."""
