#include "io/text/edge_list_header.hpp"

#include <algorithm>

#include "io/text/text_formats.hpp"

namespace valuerank {
namespace {

constexpr auto absent = std::string_view::npos;

// KONECT starts with `% sym|asym|bip KIND` and then perhaps `% EDGES NODES NODES`. SNAP has
// `# Nodes: N Edges: M` somewhere.
void parse_comment(const Line& line, EdgeListHeader& header) {
  Fields words(blanks);
  if (!words.try_split(line.text.substr(line.text.find_first_of("#%") + 1)) || words.empty())
    return;
  std::optional<Count> edges;
  if (line.text.starts_with('%')) {
    if (words[0] == "sym" || words[0] == "asym" || words[0] == "bip") {
      header.konect = true;
      header.symmetric = words[0] != "asym";
      header.bipartite = words[0] == "bip";
    } else if (header.konect && header.promise.number == 0) {
      edges = to_count(words[0]);
    }
  } else if (words.size() >= 4 && words[0] == "Nodes:" && words[2] == "Edges:") {
    edges = to_count(words[3]);
  }
  if (edges) {
    header.promised_edges = *edges;
    header.promise = line;
  }
}

// Blanks, unless commas or semicolons stand between the first two fields.
char find_separator(std::string_view text) {
  Fields words(blanks);
  if (words.try_split(text) && words.size() >= 2) {
    const auto punctuated = [](std::string_view word) {
      return word.find_first_of(",;") != absent;
    };
    if (!punctuated(words[0]) && !punctuated(words[1])) return blanks;
    if (text.find('\t') != absent && !words[0].ends_with(',') && !words[0].ends_with(';')) {
      return blanks;
    }
  }
  for (const char separator : {';', ','}) {
    Fields fields(separator);
    if (fields.try_split(text) && fields.size() >= 2) return separator;
  }
  return blanks;
}

// Takes the columns from a line that names them, and tells whether it does.
bool parse_column_names(const Line& line, const Fields& names, const ReadOptions& options,
                        EntryLayout& layout) {
  const auto sources = names.named({"source", "src", "from", "fromnodeid", "fromnode", "sourceid",
                                    "sourcenode", "node1", "id1", "origin"});
  const auto targets = names.named({"target", "dst", "to", "tonodeid", "tonode", "targetid",
                                    "targetnode", "node2", "id2", "destination", "dest"});
  const auto weights = names.named({"weight", "wgt", "value", "count", "probability", "prob"});
  const auto is_number = [](std::string_view name) { return to_number(name).has_value(); };
  if (!weights.empty() && names.size() == 2 && sources.size() + targets.size() == 1) {
    throw line.error("the header must name both a source and a target column");
  }
  if (sources.empty() || targets.empty() || std::ranges::any_of(names.all(), is_number)) {
    return false;
  }
  if (sources.size() > 1 || targets.size() > 1 || weights.size() > 1) {
    throw line.error("the header names more than one source, target or weight column");
  }
  if (!names.named({"action", "reward"}).empty()) {
    throw line.error("transition tables with actions or rewards are not supported");
  }
  layout.source = sources[0];
  layout.target = targets[0];
  if (!weights.empty()) layout.weight = weights[0];
  if (weights.empty() && !options.unweighted && names.size() > 2 + names.named({""}).size()) {
    throw line.error(
        "the header has further columns, but none called 'weight'; rename one, or add "
        "--unweighted");
  }
  return true;
}

Error counts_line_error(const Line& line) {
  return line.error(fmt::format(
      "{} looks like the counts of nodes and edges, not like an edge. Restore the %%MatrixMarket "
      "banner if the file has lost it, or put # before the line. If it is an edge, give all lines "
      "the same columns and add --format edges",
      quote(line.text)));
}

// Whether the edges after the first, as far as the head shows, fit among that many nodes.
bool later_ids_fit(const TextFile& file, const EdgeListHeader& header, Count nodes) {
  Lines lines = file.head_lines();
  lines.skip_to(header.first_edge.number + 1);
  Fields fields(header.layout.separator);
  Count least = 1;
  Count greatest = 0;
  while (const auto line = lines.next_content()) {
    fields.split(*line);
    for (std::size_t k = 0; k < 2 && k < fields.size(); ++k) {
      const Count id = to_count(fields[k]).value_or(1);
      least = std::min(least, id);
      greatest = std::max(greatest, id);
    }
  }
  return greatest - least < nodes;
}

// A title, a header or the file's counts would read as one more edge, and change the answer.
void check_first_edge(const Fields& first, Lines later, EdgeListHeader& header) {
  const Line& line = header.first_edge;
  const auto not_an_edge = [&] {
    return line.error(fmt::format(
        "{} is not an edge like 'from to [weight]'; if it is a title or a header, put # before it",
        quote(line.text)));
  };
  if (first.size() < 2) throw not_an_edge();
  const bool numeric = to_number(first[0]) || to_number(first[1]);
  if (first.size() > 2 && !numeric && !to_number(first[2]) && !to_number(first[2], ',')) {
    throw not_an_edge();
  }
  if (header.konect) return;

  for (const std::string_view field : first.all()) {
    header.possible_counts.push_back(to_count(field).value_or(-1));
  }
  if (first.size() > 3 || std::ranges::min(header.possible_counts) < 0) {
    header.possible_counts.clear();
  }
  Fields fields(header.layout.separator);
  auto next = later.next_content();
  if (!next || !fields.try_split(next->text)) return;
  if (fields.size() >= 2 && fields.size() != first.size() && !header.possible_counts.empty()) {
    throw counts_line_error(line);
  }
  if (numeric) return;
  for (; next; next = later.next_content()) {
    if (!fields.try_split(next->text)) return;
    if (fields.size() >= 2 && !(to_number(fields[0]) && to_number(fields[1]))) return;
  }
  throw not_an_edge();
}

}  // namespace

EdgeListHeader parse_edge_list_header(const TextFile& file, const ReadOptions& options) {
  if (is_matrix_market(file)) {
    throw error_at(file.path(), 1, "this is a Matrix Market file, not an edge list");
  }
  EdgeListHeader header;
  Lines lines = file.head_lines();
  Lines from_first = lines;
  auto line = lines.next();
  for (; line && (line->is_comment() || line->text.find_first_not_of(",; \t") == absent);
       line = lines.next()) {
    if (line->is_comment()) parse_comment(*line, header);
    from_first = lines;
  }
  if (!line) throw file.lacks("edges");

  EntryLayout& layout = header.layout;
  layout.separator = find_separator(line->text);
  Fields fields(layout.separator);
  fields.split(*line);
  layout.columns = fields.size();
  layout.first_line = line->number;
  if (parse_column_names(*line, fields, options, layout)) {
    ++layout.first_line;
    header.source_name = fields[layout.source];
    header.target_name = fields[layout.target];
  } else {
    header.first_edge = *line;
    check_first_edge(fields, lines, header);
    if (fields.size() > 2) layout.weight = 2;
    if (fields.size() > 3 && !header.konect && !options.unweighted) {
      throw line->error(fmt::format(
          "expected 'from to [weight]', but found {} fields; name the columns in a header such as "
          "'source target weight time', or add --unweighted",
          fields.size()));
    }
  }
  if (layout.weight) {
    layout.decimal_mark = find_decimal_mark(from_first, layout.separator, *layout.weight);
  }
  return header;
}

void check_edge_count(const TextFile& file, const EdgeListHeader& header,
                      const ReadOptions& options, Count listed) {
  if (listed < header.promised_edges) {
    throw header.promise.error(
        fmt::format("the header promises {} edges, but the file has {}; it may be truncated",
                    header.promised_edges, listed));
  }
  if (listed == 0) throw error_at(file.path(), header.layout.first_line, "the file has no edges");
  // Counts are `nodes edges` or `nodes nodes edges`.
  const std::vector<Count>& counts = header.possible_counts;
  if (options.format || counts.empty() || listed == 1 || counts.back() != listed - 1) return;
  if (counts[0] == counts[counts.size() - 2] && later_ids_fit(file, header, counts[0])) {
    throw counts_line_error(header.first_edge);
  }
}

}  // namespace valuerank
