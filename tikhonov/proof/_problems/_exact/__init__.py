"""Points that meet linear rows exactly, by sparse pivoting in rationals. They are checked after."""
