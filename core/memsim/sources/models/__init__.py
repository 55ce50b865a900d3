"""Models from outside the catalogue: files, Ollama's store and Hugging Face."""
