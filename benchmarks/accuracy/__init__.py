"""The accuracy of `default` on real corpora, and on degraded copies of one."""
