"""For a course: the commands `grade` and `starter-kit`."""
