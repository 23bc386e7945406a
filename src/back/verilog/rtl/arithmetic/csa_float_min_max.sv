// The smaller (MIN) or the larger (MAX) of two floats, with -0 counted as smaller than +0.
// If either operand is a NaN, so is the result.
module csa_float_min_max #(
    parameter csa_pkg::operation_t OPERATION = csa_pkg::MIN,
    parameter int EXPONENT_BITS = 8,
    parameter int FRACTION_BITS = 23
) (
    input  logic [EXPONENT_BITS+FRACTION_BITS:0] a,
    input  logic [EXPONENT_BITS+FRACTION_BITS:0] b,
    output logic [EXPONENT_BITS+FRACTION_BITS:0] result
);
  localparam int SIGN = EXPONENT_BITS + FRACTION_BITS;
  localparam logic [SIGN:0] QUIET_NAN =
      {1'b0, {EXPONENT_BITS{1'b1}}, 1'b1, {(FRACTION_BITS - 1) {1'b0}}};

  logic less, unordered;
  csa_float_compare #(
      .OPERATION(csa_pkg::LT), .EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS)
  ) u_compare (
      .a, .b, .result(less), .unordered
  );

  // The comparison finds the two zeros equal, so their signs decide.
  logic a_is_smaller, choose_a;
  assign a_is_smaller = less || (a[SIGN] && !b[SIGN]);
  assign choose_a = OPERATION == csa_pkg::MIN ? a_is_smaller : !a_is_smaller;

  always_comb begin
    if (unordered) result = QUIET_NAN;
    else result = choose_a ? a : b;
  end
endmodule
