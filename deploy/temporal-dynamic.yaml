# Workers register their search attributes when they start, and use them at once.
system.forceSearchAttributesCacheRefreshOnRead:
  - value: true
