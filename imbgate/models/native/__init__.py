"""Models in their libraries' own files, which run no code when loaded. Each needs the user's library."""
