"""Reading the notes that people keep in other forms. Text goes in and entries come out; nothing here knows a store."""
