// What the fill, survey and compare kernels share. Each walks a buffer as 32-bit words, and looks
// up the scalar types of a word in a table, one byte of type for each byte of data.

layout(local_size_x = 256) in;

// The numbers of wgtune.v1.Scalar.
const uint kBool = 1, kI8 = 2, kU8 = 3, kI16 = 4, kU16 = 5, kI32 = 6, kU32 = 7, kI64 = 8, kU64 = 9,
           kF16 = 10, kF32 = 11, kF64 = 12;
const uint kPoison = 0x7FFD7FFDu;

// Mirrored by WordKernels::Parameters.
layout(push_constant) uniform Parameters {
  uint first_word;
  uint end_word;
  uint words_per_invocation;
  uint header_words;
  uint period_words;
  uint slot;
  uint mode;
  uint seed;
  // The least integer to fill with, and how many there are to choose from.
  uvec2 integer_min;
  uint integer_span;
  float float_min;
  uvec2 double_value;
  float float_span;
  // By width: 16, 32 and 64 bits.
  float relative[3];
  float absolute[3];
  bool exact_subnormals;
};

// Mirrored by Findings.
struct Findings {
  uint mismatches;
  uint example_word;
  uvec2 example_value;
  uvec2 example_reference;
  uint guard_words;
  uint written;
  uint numbers;
  uint nonzero;
  uint exponent_sum;
  uint exponent_groups;
  uint lower_exponent_sum;
  uint lower_exponent_groups;
  uint nudged;
};

layout(binding = 0) buffer Data { uint data[]; };
layout(binding = 1) readonly buffer Other { uint other[]; };
layout(binding = 2) readonly buffer Types { uint types[]; };
layout(binding = 3) buffer Results { Findings findings[]; };

uint TypesOf(uint word) {
  return types[word < header_words ? word : header_words + (word - header_words) % period_words];
}

uint GroupStart() {
  return first_word + gl_WorkGroupID.x * gl_WorkGroupSize.x * words_per_invocation;
}

uint FirstWord() { return GroupStart() + gl_LocalInvocationID.x; }

uint EndWord() { return min(end_word, GroupStart() + gl_WorkGroupSize.x * words_per_invocation); }
