"""An HTTP server over any pipeline. Only `app` needs the web libraries."""
