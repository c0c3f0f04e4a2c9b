"""`hideseek check`: whether anyone's submission is valid for the data, and what it scores."""
