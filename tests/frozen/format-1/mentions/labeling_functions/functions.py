import weaklab as wl

kb = wl.kb_lookup({"Ada": "/person", "Bruno": "/person", "Oslo": "/place"})
painter = wl.regex("Painter$", "/person/artist", on="left")
place = wl.regex("(in|to)$", "/place", on="left")
people = wl.crowd("answers.csv")
