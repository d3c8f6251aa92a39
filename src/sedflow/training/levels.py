"""The constants of the layer `RelativeLevels`, which its export shares without loading Keras."""

STRETCH_FRAMES = 8
RANGE_DB = 100.0  # levels are floored this far under the window's peak
SILENCE_DB = 80.0  # a frame is digital silence if its loudest band is this far under the peak
LOWEST_DB = (-40.0, -15.0)  # of each channel, so that a gap or an empty band is no outlier
UNIT_DB = 10.0
