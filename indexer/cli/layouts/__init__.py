"""How each type of answer looks in the command: a module for each."""
