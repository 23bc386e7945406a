// Adds two floats.
//
// The operand of smaller magnitude is aligned with the larger one, and keeps a guard, a round and a
// sticky bit. It is then added or subtracted, and the sum is normalised and rounded.
module csa_float_add #(
    parameter int EXPONENT_BITS = 8,
    parameter int FRACTION_BITS = 23
) (
    input  logic [EXPONENT_BITS+FRACTION_BITS:0] a,
    input  logic [EXPONENT_BITS+FRACTION_BITS:0] b,
    output logic [EXPONENT_BITS+FRACTION_BITS:0] result
);
  localparam int SIGN = EXPONENT_BITS + FRACTION_BITS;
  localparam int EXPONENT_WIDTH = EXPONENT_BITS + 2;
  // A carry, the significand, and the guard, round and sticky bits.
  localparam int SUM_BITS = 1 + (FRACTION_BITS + 1) + 3;

  // Without their signs, floats are ordered as integers are. So if either operand is a NaN, the
  // larger one is.
  logic swap;
  logic [SIGN:0] larger, smaller;
  assign swap = a[SIGN-1:0] < b[SIGN-1:0];
  assign larger = swap ? b : a;
  assign smaller = swap ? a : b;

  logic larger_sign, unused_larger_is_zero, larger_is_infinite, larger_is_nan;
  logic smaller_sign, unused_smaller_is_zero, smaller_is_infinite, unused_smaller_is_nan;
  logic signed [EXPONENT_WIDTH-1:0] larger_exponent, smaller_exponent;
  logic [FRACTION_BITS:0] larger_significand, smaller_significand;
  csa_float_unpack #(
      .EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS), .NORMALIZE(1'b0)
  ) u_larger (
      .value(larger), .sign(larger_sign), .exponent(larger_exponent),
      .significand(larger_significand), .is_zero(unused_larger_is_zero),
      .is_infinite(larger_is_infinite), .is_nan(larger_is_nan)
  );
  csa_float_unpack #(
      .EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS), .NORMALIZE(1'b0)
  ) u_smaller (
      .value(smaller), .sign(smaller_sign), .exponent(smaller_exponent),
      .significand(smaller_significand), .is_zero(unused_smaller_is_zero),
      .is_infinite(smaller_is_infinite), .is_nan(unused_smaller_is_nan)
  );

  logic [SUM_BITS-1:0] aligned;
  csa_sticky_shift #(.WIDTH(SUM_BITS), .COUNT_BITS(EXPONENT_WIDTH)) u_align (
      .value({1'b0, smaller_significand, 3'b000}), .count(larger_exponent - smaller_exponent),
      .result(aligned)
  );

  // One adder also subtracts, by adding the complement and a carry.
  logic subtract;
  logic [SUM_BITS-1:0] addend, sum;
  assign subtract = larger_sign != smaller_sign;
  assign addend = subtract ? ~aligned : aligned;
  assign sum = {1'b0, larger_significand, 3'b000} + addend + SUM_BITS'(subtract);

  // The top bit of the sum has the exponent `larger_exponent + 1`. Normalising stops when that has
  // come down to 1, so a subnormal sum needs no shift back to the right.
  localparam int COUNT_BITS = $clog2(SUM_BITS);
  logic [COUNT_BITS-1:0] zeros, count;
  logic signed [EXPONENT_WIDTH-1:0] exponent;
  csa_leading_zeros #(.WIDTH(SUM_BITS)) u_zeros (.value(sum), .count(zeros));
  assign count = EXPONENT_WIDTH'(zeros) < larger_exponent ? zeros : larger_exponent[COUNT_BITS-1:0];
  assign exponent = larger_exponent + 1 - EXPONENT_WIDTH'(count);

  // Operands that cancel give +0, unless they are infinities, which give a NaN.
  logic sign, is_nan;
  assign sign = larger_sign && !(subtract && sum == '0);
  assign is_nan = larger_is_nan || (subtract && smaller_is_infinite);

  csa_float_round #(
      .EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS), .WIDTH(SUM_BITS),
      .MAY_UNDERFLOW(1'b0)
  ) u_round (
      .sign, .exponent, .significand(sum << count), .is_infinite(larger_is_infinite), .is_nan,
      .result
  );
endmodule
