#pragma once

#include <span>

#include "valuerank/base/buffer.hpp"
#include "valuerank/base/index.hpp"

namespace valuerank::scc {

/// The classes of a graph on one rank, numbered so that each leads only to earlier ones.
struct LocalClasses {
  struct Class {
    Index level;
    Index size;
  };
  Buffer<Index> class_of;
  Buffer<Class> classes;

  [[nodiscard]] Index count() const { return static_cast<Index>(classes.size()); }
};

/// Tarjan's algorithm on compressed rows, where row k is node `first + k`. Edges to nodes without a
/// row are ignored, and so are the rows marked as `stopped`.
LocalClasses tarjan(std::span<const Index> offsets, std::span<const Index> targets, Index first = 0,
                    std::span<const std::uint8_t> stopped = {});

}  // namespace valuerank::scc
