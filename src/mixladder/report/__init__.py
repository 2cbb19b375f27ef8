"""Tables, figures and prose. Nothing here estimates."""
