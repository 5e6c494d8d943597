"""Everything that tells another app what Sideman hears, each behind one small interface."""
