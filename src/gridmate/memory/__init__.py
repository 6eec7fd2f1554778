"""What was said before, what the user has asked to be remembered, and their documents and imported chats."""
