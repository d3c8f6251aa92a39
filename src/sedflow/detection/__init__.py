"""From features to events: networks, fusion, VADs, decoders and the detector."""
