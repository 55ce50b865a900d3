"""The side panel: controls that edit the document."""
