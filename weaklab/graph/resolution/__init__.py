"""The parts of entity resolution: block, weigh the votes on each pair, partition."""
