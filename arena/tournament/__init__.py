"""From a config to stored games: the entered bots, the schedule, and running legs here or on a cluster."""
