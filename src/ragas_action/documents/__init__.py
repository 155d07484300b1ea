"""The documents that the application answers from, and the text in them that each golden row rests on."""
