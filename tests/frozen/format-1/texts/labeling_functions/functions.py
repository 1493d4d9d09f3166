import weaklab as wl

born = wl.regex("born", "birth")
flew = wl.regex("flew", "travel")
