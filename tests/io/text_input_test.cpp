#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <fstream>
#include <limits>
#include <map>
#include <sstream>

#include "io/reading.hpp"
#include "support/small_graphs.hpp"
#include "valuerank/base/random.hpp"
#include "valuerank/io/native_model.hpp"

namespace valuerank::test {
namespace {

using namespace std::string_literals;

std::string packed(const std::vector<std::string>& files, int filter, int format) {
  std::string bytes(files.size() * (files[0].size() + (1U << 16U)), '\0');
  std::size_t used = 0;
  archive* writer = archive_write_new();
  archive_write_add_filter(writer, filter);
  archive_write_set_format(writer, format);
  archive_write_open_memory(writer, bytes.data(), bytes.size(), &used);
  for (const std::string& content : files) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, "graph");
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(content));
    archive_write_header(writer, entry);
    archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes.substr(0, used);
}

std::string gzipped(const std::string& text) {
  return packed({text}, ARCHIVE_FILTER_GZIP, ARCHIVE_FORMAT_RAW);
}

Buffer<double> rewards_in(const std::string& path, const Model& model) {
  return read_rewards(path, model, {}).per_row.value();
}
Buffer<double> restart_in(const std::string& path, const Model& model) {
  return read_restart(path, model.partition, model.ids);
}
Buffer<double> values_in(const std::string& path, const Model& model) {
  return read_value_column(path, model.partition, model.ids, "value");
}

class TextInput : public Reading {
 protected:
  template <class Reader>
  std::vector<double> table(Reader read, const Model& model, const std::string& text) {
    return collect_values(read(folder.write("t", text), model));
  }
};

TEST_F(TextInput, ReadsEdgeListsAsPeopleSaveThem) {
  for (const std::string& text :
       {"1 5 0.5\n5 1 2\n"s, "\xEF\xBB\xBF# c\r\n\r\n 1\t5  .5 \r\n% c\r\n5 1 +2e0"s,
        "1 5 .5\r5 1 2\r"s, "1,5,0.5\n5, 1, 2\n,,\n"s, "1;5;0,5\n5;1;2\n"s, "1\t5\t0,5\n5\t1\t2\n"s,
        "\"1\",\"5\",\"0.5\"\n5,1,2\n"s, ",Weight,Target,Source\n0,0.5,5,1\n1,2,1,5\n"s,
        "1 5 0.25\n5 1 2\n1 5 0.25\n1 1 0\n"s, "% asym positive\n% 2 2 2\n1 5 0.5 99\n5 1 2\n"s}) {
    expect_read({{text, "1(5:0.5)5(1:2)"}, {gzipped(text), "1(5:0.5)5(1:2)"}});
  }
}

TEST_F(TextInput, KeepsTheFilesIds) {
  expect_read({{"0 1\n1 0\n", "0(1:1)1(0:1)"},
               {"10 -3\n9223372036854775807 9\n", "-3()9()10(-3:1)9223372036854775807(9:1)"},
               {"1,2.0\n2,1.0\n", "1(2:1)2(1:1)"},
               {"New York\tOslo\n", "Oslo()New York(Oslo:1)"},
               {"Links, 2024\nfrom to weight\na b 2\n", "a(b:2)b()"},
               {"1 2e5\n", "1(2e5:1)2e5()"},
               {"7 007\n007 10\n", "7(007:1)10()007(10:1)"},
               {"n10 n2 1\nn2 é 0\n", "n2()é()n10(n2:1)"},
               {"\"a, \"\"b\"\"\",c d\n", "c d()a, \"b\"(c d:1)"},
               {"% sym unweighted\n1 2\n2 2\n", "1(2:1)2(1:1 2:1)"},
               {"% bip unweighted\n1 1\n2 1\n", "L1(R1:1)L2(R1:1)R1(L1:1 L2:1)"}});
}

TEST_F(TextInput, ReadsMatrixMarket) {
  const std::string banner = "%%MatrixMarket matrix ";
  expect_read({{banner + "coordinate real general\n%% c\n3 3 4\n2 1 .75\n1 2 1\n1 2 2\n3 1 0\n",
                "1(2:3)2(1:0.75)3()"},
               {banner + "coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n", "1(2:1)2(1:1 2:1)"},
               {banner + "array integer general\n2 2\n1\n2\n3\n0\n", "1(1:1 2:3)2(1:2)"},
               {banner + "array real symmetric\n3 3\n1\n2\n0\n4\n5\n6",
                "1(1:1 2:2)2(1:2 2:4 3:5)3(2:5 3:6)"}});
  const std::string real = banner + "coordinate real general\n";
  expect_refused({{real + "2 2 2\n1 1 1\n", "f:2: the header promises 2 entries"},
                  {real + "2 2 1\n1 3 1\n", "f:3: the id '3'"},
                  {real + "2 2 1\n1 1\n", "f:3: expected 'row column value'"},
                  {real + "2 3 0\n", "must be square"},
                  {real + "2 2 1000000000000000000\n", "1000000000000000000 entries"},
                  {real + "1000000000000000000 1000000000000000000 1\n", "states"},
                  {real, "no size line"},
                  {banner + "array real general\n1 1\n1\n1\n", "but the file has 2"},
                  {banner + "coordinate complex general\n", "f:1: Matrix Market files marked"},
                  {banner + "coordinate pattern symmetric\n2 2 2\n1 2\n2 1\n", "one triangle"}});
}

TEST_F(TextInput, AppliesOptionsAlikeToTextAndNativeFiles) {
  const std::string edges = "1 2 3\n2 1 4\n2 2 5\n1 3 0\n3 1 6\n";
  const std::string native = folder.path("native");
  write_native_model(native, model_of(edges));
  for (const auto& [options, model] : std::vector<std::pair<ReadOptions, std::string>>{
           {with({&ReadOptions::transpose}), "1(2:4 3:6)2(1:3 2:5)3()"},
           {with({&ReadOptions::undirected}), "1(2:7 3:6)2(1:7 2:5)3(1:6)"},
           {with({&ReadOptions::undirected, &ReadOptions::unweighted}),
            "1(2:2 3:1)2(1:2 2:1)3(1:1)"}}) {
    expect_read(
        {{edges, model}, {"%%MatrixMarket matrix coordinate real general\n3 3 5\n" + edges, model}},
        options);
    EXPECT_EQ(described(read_model(Communicator::world(), native, options).model), model);
  }
  expect_read({{"1 2 -3\n1 2 4\n", "1(2:2)2()"}}, with({&ReadOptions::unweighted}));
}

TEST_F(TextInput, FindsANativeModelBehindAUserBlock) {
  const std::string native = folder.path("native");
  write_native_model(native, model_of("1 2 3\n2 1 4\n"));
  std::ostringstream bytes;
  bytes << std::ifstream(native, std::ios::binary).rdbuf();
  for (const std::string& block : {std::string(512, '\0'), std::string(2U << 20U, 'x')}) {
    expect_read({{block + bytes.str(), "1(2:3)2(1:4)"}});
  }
}

TEST_F(TextInput, ReadsManyBlocksPlainOrCompressed) {
  KeyedRandom random(1, 0, 0);
  for (const std::string prefix : {"", "123456789", "n"}) {
    // Without leading zeros, numbers ascend just as names do: by length, then by their bytes.
    std::map<int, std::map<int, int>> rows;
    std::string text;
    for (int k = 0; k < 5000; ++k) {
      const int from = 3 * random.below(700);
      const int to = random.below(2000);
      rows[from][to] += 1 + k % 4;
      rows.try_emplace(to);
      text += fmt::format("{0}{1} {0}{2} {3}\n", prefix, from, to, 1 + k % 4);
    }
    std::string model;
    for (const auto& [from, row] : rows) {
      std::vector<std::string> edges;
      for (const auto& [to, sum] : row) edges.push_back(fmt::format("{}{}:{}", prefix, to, sum));
      model += fmt::format("{}{}({})", prefix, from, fmt::join(edges, " "));
    }
    expect_read({{text, model}, {packed({text}, ARCHIVE_FILTER_GZIP, ARCHIVE_FORMAT_TAR), model}});
    expect_refused({{fmt::format("{0}1 2 nan\n{0}x\n", text), "f:5001: the weight 'nan'"},
                    {packed({text, text}, ARCHIVE_FILTER_GZIP, ARCHIVE_FORMAT_TAR), "several"}});
    if (!prefix.empty()) continue;
    for (const int filter :
         {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_ZSTD}) {
      const std::string bytes = packed({text}, filter, ARCHIVE_FORMAT_RAW);
      expect_read({{bytes, model}});
      expect_refused({{bytes.substr(0, bytes.size() / 2), "truncated or damaged"}});
    }
  }
}

TEST_F(TextInput, FindsFaultsPastTheHead) {
  std::string text;
  for (int k = 0; k < 20'000; ++k) text += fmt::format("{:<60} 1\n", k);
  std::string wrong_checksum = gzipped(text);
  wrong_checksum[wrong_checksum.size() - 6] ^= 1;
  const std::string long_line = text + std::string(300'000, '1') + " 2\n" + text + "x\n";
  expect_refused({{wrong_checksum, "corrupt"},
                  {long_line, "f:20001: the line is longer"},
                  {gzipped(long_line), "f:20001: the line is longer"}});
}

TEST_F(TextInput, RefusesWhatCouldBeMisread) {
  expect_refused({{"", "f: the file is empty"},
                  {"# only\n", "no edges"},
                  {"1 2 1\n\n1 3 -1\n", "f:3: the weight '-1' is negative"},
                  {"1 2 1\n1 3 1e999\n", "f:2: the weight '1e999'"},
                  {"1 2 1,234\n", "ambiguous"},
                  {"a b 1\nb c\n", "f:2: expected 3 fields"},
                  {"1 2 3 4\n", "--unweighted"},
                  {"1 2\n2 NaN\n", "f:2: the id 'NaN' stands for a missing value"},
                  {"1,2.0\n2,end\n", "f:1: the id '2.0' is a number written in another way"},
                  {"1,100000\n1e+05,1\n", "f:2: the id '1e+05' is a number written"},
                  {"1,1.23457E+11\n", "in full"},
                  {"from,to\n1,2\nfrom,to\n2,1\n", "f:3: the header is repeated"},
                  {"1 2\n\xEF\xBB\xBF\x32 1\n", "f:2: a byte-order mark"},
                  {std::string(2048, '\0') + "1 2\n", "begins with zero bytes"},
                  {gzipped("\x89HDF\r\n\x1A\n"), "must be unpacked"},
                  {"a,#b\n#b,a\n", "as a comment"},
                  {"target,weight\na,0.5\n", "both a source and a target"},
                  {"# Nodes: 2 Edges: 1000000000000000000\n1 2\n", "f:1: the header promises"},
                  {"% asym unweighted\n% 2 2 2\n1 2\n", "f:2: the header promises"},
                  {"version https://git-lfs.github.com/spec/v1\nsize 5\n", "Git LFS"},
                  {"3 3 2\n1 2 1\n2 3 1\n", "f:1: '3 3 2' looks like the counts"},
                  {"3 3 9\n1 2\n2 3\n", "looks like the counts"},
                  {"3 2\n0 1\n1 2\n", "looks like the counts"},
                  {"My graph\n1 2\n", "f:1: 'My graph' is not an edge"},
                  {"1 2\r2 3\n", "carriage return"},
                  {"My graph\na\tb\n", "f:1: 'My graph' is not an edge"},
                  {"a b\nfrom to\n", "f:1: 'a b' may be an edge or a title"},
                  {"4 2\n10 20\n30 40\n", "looks like the counts"},
                  {"5 9\n0 1\n1 2\n2 4\n", "looks like the counts"},
                  {"2 3 2\n1 3 1\n2 1 1\n", "looks like the counts"},
                  {"0.9 0.1\n0.5 0.5\n", "a row of a dense matrix"},
                  {"citing,cited\na,b\nb,c\nc,a\na,c\nc,b\n", "may be an edge or a title"},
                  {"3 3 7\n1 2 1\n2 3 1\n", "looks like the counts"},
                  {"\xFF\xFE\x31\0 \0\x32\0\n\0"s, "UTF-16"}});
  ReadOptions named;
  named.format = "edges";
  expect_read({{"2 1\n1 2\n", "1(2:1)2(1:1)"}}, named);
  named.format = "xml";
  expect_failure(Fault::usage, "no format 'xml'", [&] { model_of("1 2\n", named); });
  expect_failure(Fault::bad_input, "absent: No such file",
                 [&] { read_model(Communicator::world(), folder.path("absent"), {}); });
}

TEST_F(TextInput, RequiresRowsToSumToOne) {
  ReadOptions options;
  options.row_sums = RowSums::one;
  expect_read({{"a b 0.999995\n", "a(b:0.999995)b()"}}, options);
  expect_refused({{"a b 1\nb a 0.5\nb b 0.4\n",
                   "f:2: the probabilities out of state b sum to 0.9, not 1; add --normalize"},
                  {"a a 0.5\nb a 0.5\na b 1\n", "add --transpose"}},
                 options);
}

TEST_F(TextInput, ReadsTablesAsPeopleSaveThem) {
  const Model model = model_of("10 20\n30 40\n");
  for (const std::string& text :
       {"state,reward\n40,-1.5\n20,2\n"s, "40,-1.5\n20,2"s, "# state reward\n40 -1.5\n20 2\n"s,
        "\xEF\xBB\xBFReward per state\r\n\r\nREWARD;State\r\n-1,5;40\r\n;\r\n2;20\r\n"s,
        ",state,reward\n0,40.0,-1.5\n1,20.0,2\n"s, "\tstate\treward\n0\t40\t-1.5\n1\t20\t2\n"s,
        "\"state\", \"reward\"\n\"40\", \"-1,5\"\n20 , 2,\n"s, gzipped("40,-1.5\n20,2\n")}) {
    EXPECT_EQ(table(rewards_in, model, text), (std::vector<double>{0, 2, 0, -1.5})) << text;
  }
  for (const char* text :
       {"10,\"1,200.5\"\n20,\u22121/2\n", "10;1.200,5\n20;-50 %\n", "10;1\u00A0200,5\n20;-0,5\n"}) {
    EXPECT_EQ(table(rewards_in, model, text), (std::vector<double>{1200.5, -0.5, 0, 0})) << text;
  }
  EXPECT_EQ(table(restart_in, model, "node,weight\n30,4\n"), (std::vector<double>{0, 0, 4, 0}));
  const double infinity = std::numeric_limits<double>::infinity();
  EXPECT_EQ(table(values_in, model_of("=1 'a\n-5 b\n"),
                  "state,value,action\n'=1,inf,0\n''a,1,0\n'-5,2,0\nb,-inf,0\n"),
            (std::vector<double>{-infinity, 1, 2, infinity}));
  EXPECT_EQ(collect_values(indicator_of_set("40, 10", model.partition, model.ids, {})),
            (std::vector<double>{1, 0, 0, 1}));
}

TEST_F(TextInput, NamesATablesFirstFault) {
  const Model model = model_of("10 20\n30 40\n");
  const auto refused = [&](auto read, const std::string& text, const std::string& cause) {
    expect_failure(Fault::bad_input, cause, [&] { table(read, model, text); });
  };
  const std::string gap(300, '\n');
  refused(rewards_in, "10,1\n11,1\n" + gap + "20,x\n", "t:2: the model has no state '11'");
  refused(rewards_in, "10,1\n" + gap + "10,1\n" + gap + "11,1\n", "t:302: state '10' is listed");
  refused(rewards_in, "10.000;1\n", "t:1: the model has no state '10.000'");
  refused(rewards_in, "10,inf\n", "t:1: the reward 'inf' is infinite");
  refused(rewards_in, "state,reward\n10,NaN\n", "t:2: the reward 'NaN' is not a number");
  refused(rewards_in, "state,reward\n10,1,5\n", "t:2: expected 2 cells");
  refused(rewards_in, "state;reward\n10;1,5\n20;1.500\n", "t:3: the reward '1.500' is ambiguous");
  refused(rewards_in, "state,next_state,reward\n", "t:1: the column 'next_state'");
  refused(rewards_in, "state,cost\n10,1\n", "t:1: expected the header 'state,reward'");
  refused(restart_in, "10,-1\n", "negative");
  refused(restart_in, "10,0\n", "above 0");
  refused(values_in, "10,1\n40,1\n", "state '20' has no value");
  expect_failure(Fault::bad_input, "no state '11'",
                 [&] { indicator_of_set("10,11", model.partition, model.ids, {}); });
}

class TransitionRewards : public TextInput {
 protected:
  std::vector<double> earned(const std::string& text, const ReadOptions& options = {}) {
    const Model model = model_of(graph, options);
    Rewards rewards = read_transition_rewards(folder.write("t", text), model, afresh(options));
    fold_into_rows(model, rewards);
    return collect_values(rewards.per_row.value());
  }

  std::string graph = "10 20 1\n10 40 3\n30 10 2\n30 30 2\n";
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
};

TEST_F(TransitionRewards, AreWeighedByTheirProbabilities) {
  for (const std::string& text :
       {"state,next_state,reward\n10,20,8\n30,30,-1.5\n40,40,7\n10,40,4\n"s,
        "10 20 8\n30 30 -1.5\n40 40 7\n10 40 4"s,
        "Tolls\r\nReward;Next State;State\r\n8;20;10\r\n-1,5;30;30\r\n7;40;40\r\n4;40;10\r\n"s,
        banner + "4 4 4\n1 2 8\n% a comment\n3 3 -1.5\n4 4 7\n1 4 4\n"}) {
    EXPECT_EQ(earned(text), (std::vector<double>{5, 0, -0.75, 7})) << text;
  }
}

TEST_F(TransitionRewards, FollowHowTheModelWasRead) {
  const ReadOptions transposed = with({&ReadOptions::transpose});
  for (const std::string& text :
       {"state,next_state,reward\n20,10,8\n"s, "10,20,8\n"s, banner + "4 4 1\n1 2 8\n"}) {
    EXPECT_EQ(earned(text, transposed), (std::vector<double>{0, 8, 0, 0})) << text;
  }
  const ReadOptions undirected = with({&ReadOptions::undirected});
  EXPECT_EQ(earned("10,20,6\n", undirected), (std::vector<double>{1, 6, 0, 0}));
  EXPECT_EQ(earned("10,20,6\n20,10,2\n", undirected), (std::vector<double>{1, 2, 0, 0}));
  graph = "1 2\n2 1\n";
  EXPECT_EQ(earned("%%MatrixMarket matrix coordinate real symmetric\n2 2 1\n2 1 5\n"),
            (std::vector<double>{5, 5}));
}

TEST_F(TransitionRewards, AreRefusedAtTheirFirstFault) {
  const std::string gap(300, '\n');
  const Cases cases{{"10,20,1\n" + gap + "30,40,1\n" + gap + "10,10,x\n",
                     "t:302: the transition from '30' to '40' is not in the model"},
                    {"30,10,1\n" + gap + "30,10,1\n10,10,1\n",
                     "t:302: the transition from '30' to '10' is listed twice"},
                    {"40,10,1\n", "t:1: the transition from '40' to '10' is not"},
                    {"10,20,1\n10,11,1\n", "t:2: the model has no state '11'"},
                    {"10,20,inf\n", "t:1: the reward 'inf' is infinite"},
                    {"state,reward\n10,1\n", "t:1: expected the header 'state,next_state,reward'"},
                    {"4 4 1\n1 2 8\n", "t:1: this may be a row or a size line"},
                    {banner + "4 4 2\n1 2 8\n", "t:2: the header promises 2"},
                    {banner + "5 5 1\n1 2 8\n", "t:2: the matrix has 5 rows"}};
  for (const auto& both : cases) {
    expect_failure(Fault::bad_input, both.second, [&] { earned(both.first); });
  }
}

}  // namespace
}  // namespace valuerank::test
