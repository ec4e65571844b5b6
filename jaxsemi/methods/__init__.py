"""A method turns a task into a fitted model. This also holds that model's file."""
