from ._derive import derive as derive
