"""Every statement of the thesis, judged from the result rows."""
