#include <algorithm>
#include <array>

#include "io/text/edge_list_header.hpp"
#include "io/text/text_formats.hpp"
#include "valuerank/model/id_table.hpp"

namespace valuerank {
namespace {

// One rank's share of the edges, as the options want them.
struct Edges {
  const ReadOptions& options;
  IdTable ids;
  EntryList list;
  Count listed = 0;

  // The ends of an edge that weighs nothing are still nodes.
  template <class Id>
  void add(Id from, Id to, double weight) {
    ++listed;
    Index row = ids.code(from);
    Index column = ids.code(to);
    if (options.transpose) std::swap(row, column);
    if (weight != 0) list.add(row, column, options.unweighted ? 1 : weight);
  }
};

// Any text can be a name, so what a spreadsheet or a data frame did to an id would be one more
// node.
void check_id(const Line& line, std::string_view id, std::string_view other_end) {
  if (id.empty()) throw line.error("a node's id is missing");
  if (id.starts_with(byte_order_mark)) {
    throw line.error("a byte-order mark stands here, as where files were joined; remove it");
  }
  if ((id[0] == '#' || id[0] == '%') && line.text.find('"') == std::string_view::npos) {
    throw line.error(fmt::format(
        "the id {} would read as a comment at the start of a line; put such ids in quotes",
        quote(id)));
  }
  if (!to_count(other_end) || to_count(id)) return;
  constexpr std::array no_value{"na", "n/a", "nan", "inf", "null", "none"};
  if (std::ranges::find(no_value, lower_case(id)) != no_value.end()) {
    throw line.error(fmt::format("the id {} stands for a missing value", quote(id)));
  }
  if (id.ends_with(".0") && to_number(id)) {
    throw line.error(fmt::format("the id {} has a decimal point and {} has none; write both alike",
                                 quote(id), quote(other_end)));
  }
  if (id.find('+', 1) != std::string_view::npos && to_number(id)) {
    throw line.error(fmt::format("the id {} has an exponent and {} has none; write ids in full",
                                 quote(id), quote(other_end)));
  }
}

void add_line(const Line& line, const EdgeListHeader& header, Fields& fields, Edges& edges) {
  const EntryLayout& layout = header.layout;
  fields.split(line);
  if (fields.empty()) return;
  if (header.konect ? fields.size() < 2 || fields.size() > 4 : fields.size() != layout.columns) {
    throw line.error(
        fmt::format("expected {} fields, as at the top of the file, but found {} in {}",
                    layout.columns, fields.size(), quote(line.text)));
  }
  const std::string_view from = fields[layout.source];
  const std::string_view to = fields[layout.target];
  if (from == header.source_name && to == header.target_name) {
    throw line.error("the header is repeated here; remove it, or put # before it");
  }
  const auto column = header.konect && fields.size() > 2 ? 2 : layout.weight;
  const double weight =
      column && *column < fields.size()
          ? weight_field(line, fields[*column], layout.decimal_mark, edges.options.unweighted)
          : 1;
  check_id(line, from, to);
  check_id(line, to, from);
  if (header.bipartite) {
    edges.add<std::string_view>(fmt::format("L{}", from), fmt::format("R{}", to), weight);
  } else {
    edges.add(from, to, weight);
  }
}

}  // namespace

LoadedModel read_edge_list(const TextFile& file, const ReadOptions& options) {
  const Communicator& communicator = file.communicator();
  const EdgeListHeader header =
      file.agreed([&](const TextFile& same) { return parse_edge_list_header(same, options); });

  Edges edges{options, {}, {}};
  Fields fields(header.layout.separator);
  const auto quick = [&](std::int64_t from, std::int64_t to, double weight) {
    if (!header.bipartite) edges.add(from, to, weight);
    return !header.bipartite;
  };
  const auto general = [&](const Line& line) { add_line(line, header, fields, edges); };
  file.for_each_block(header.layout.first_line, [&](Lines& lines) {
    communicator.agree([&] { EntryScanner(header.layout).scan(lines, quick, general); });
  });

  const Count listed = communicator.sum(edges.listed);
  communicator.agree([&] { check_edge_count(file, header, options, listed); });
  Model model = std::move(edges.ids).assemble(communicator, std::move(edges.list),
                                              header.symmetric || options.undirected);
  return {std::move(model), header.layout};
}

}  // namespace valuerank
