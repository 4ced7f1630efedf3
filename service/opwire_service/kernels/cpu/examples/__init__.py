"""Parsing of serialized `tf.train.Example` records."""
