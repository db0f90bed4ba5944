"""What runs in a job: preprocessing, tuning, fitting and the decision."""
