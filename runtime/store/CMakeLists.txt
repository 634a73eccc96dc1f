target_sources(IngotRuntime PRIVATE
  Cache.cpp
  Local.cpp
  Lookahead.cpp
  Settings.cpp
  Store.cpp
  Workers.cpp)
