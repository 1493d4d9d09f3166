import weaklab as wl

facts = wl.kb_facts([("Ada", "born_in", "Oslo"), ("Bruno", "born_in", "Lima")])
flew = wl.template("{head} flew to {tail}", "visited")
