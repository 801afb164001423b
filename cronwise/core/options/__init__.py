"""How an option is declared, and the kinds of value that options take."""
