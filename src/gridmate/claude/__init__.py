"""The Messages API: requests, streams, retries and usage."""
