"""The Studies page's side in the worker process: apart from the page, so it loads no Shiny."""
