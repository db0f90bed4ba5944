"""Steps that go in front of any learner. `marginlab explain` tries them to find the cause of a gap."""
