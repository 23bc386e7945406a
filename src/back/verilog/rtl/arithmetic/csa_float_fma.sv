// Fused multiply-add: `a * b + c`, rounded once.
//
// With a precision of p bits, the sum is formed in a window of 3p + 3 bits:
//
//     | c: p bits | 2 bits | product: 2p bits | sticky bit |
//
// The product has a fixed place. `c` starts at the top, and is shifted right to align with it. If
// `c` belongs still further left, it stays at the top: the product is then less than a quarter of
// the last place of `c`, so the sum rounds to `c` wherever the product lies.
module csa_float_fma #(
    parameter int EXPONENT_BITS = 8,
    parameter int FRACTION_BITS = 23
) (
    input  logic [EXPONENT_BITS+FRACTION_BITS:0] a,
    input  logic [EXPONENT_BITS+FRACTION_BITS:0] b,
    input  logic [EXPONENT_BITS+FRACTION_BITS:0] c,
    output logic [EXPONENT_BITS+FRACTION_BITS:0] result
);
  localparam int PRECISION = FRACTION_BITS + 1;
  localparam int WINDOW = 3 * PRECISION + 3;
  localparam int EXPONENT_WIDTH = EXPONENT_BITS + 2;
  localparam logic signed [EXPONENT_WIDTH-1:0] BIAS = (1 << (EXPONENT_BITS - 1)) - 1;
  // The number of places from the units bit of the product up to the top of the window.
  localparam logic signed [EXPONENT_WIDTH-1:0] HEADROOM = EXPONENT_WIDTH'(PRECISION + 3);

  logic a_sign, a_is_zero, a_is_infinite, a_is_nan;
  logic b_sign, b_is_zero, b_is_infinite, b_is_nan;
  logic c_sign, c_is_zero, c_is_infinite, c_is_nan;
  logic signed [EXPONENT_WIDTH-1:0] a_exponent, b_exponent, c_exponent;
  logic [PRECISION-1:0] a_significand, b_significand, c_significand;
  csa_float_unpack #(.EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS)) u_unpack_a (
      .value(a), .sign(a_sign), .exponent(a_exponent), .significand(a_significand),
      .is_zero(a_is_zero), .is_infinite(a_is_infinite), .is_nan(a_is_nan)
  );
  csa_float_unpack #(.EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS)) u_unpack_b (
      .value(b), .sign(b_sign), .exponent(b_exponent), .significand(b_significand),
      .is_zero(b_is_zero), .is_infinite(b_is_infinite), .is_nan(b_is_nan)
  );
  csa_float_unpack #(.EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS)) u_unpack_c (
      .value(c), .sign(c_sign), .exponent(c_exponent), .significand(c_significand),
      .is_zero(c_is_zero), .is_infinite(c_is_infinite), .is_nan(c_is_nan)
  );

  logic product_sign, product_is_zero, product_is_infinite;
  logic [2*PRECISION-1:0] product;
  assign product_sign = a_sign != b_sign;
  assign product_is_zero = a_is_zero || b_is_zero;
  assign product_is_infinite = a_is_infinite || b_is_infinite;
  assign product = a_significand * b_significand;

  // The product sets the exponent of the window's top bit, unless `c` stays at the top. The
  // exponent of a zero has no meaning, so a zero leaves the choice to the other term.
  logic c_stays;
  logic signed [EXPONENT_WIDTH-1:0] exponent_by_product, window_exponent;
  assign exponent_by_product = a_exponent + b_exponent - BIAS + HEADROOM;
  assign c_stays = product_is_zero || (!c_is_zero && c_exponent > exponent_by_product);
  assign window_exponent = c_stays ? c_exponent : exponent_by_product;

  logic [WINDOW-1:0] aligned;
  csa_sticky_shift #(.WIDTH(WINDOW), .COUNT_BITS(EXPONENT_WIDTH)) u_align (
      .value({c_significand, {(WINDOW - PRECISION) {1'b0}}}), .count(window_exponent - c_exponent),
      .result(aligned)
  );

  // The sum is in ones' complement, with one more bit for its sign. Subtracting by adding the
  // complement gives `product - c - 1`. If that is negative, its complement is `c - product`.
  // Otherwise it needs the missing 1.
  logic subtract, c_is_larger;
  logic [WINDOW:0] addend, sum;
  logic [WINDOW-1:0] magnitude;
  assign subtract = product_sign != c_sign;
  assign addend = subtract ? ~{1'b0, aligned} : {1'b0, aligned};
  assign sum = {{(PRECISION + 3) {1'b0}}, product, 1'b0} + addend;
  assign c_is_larger = sum[WINDOW];
  assign magnitude = c_is_larger ? ~sum[WINDOW-1:0] : sum[WINDOW-1:0] + WINDOW'(subtract);

  logic signed [EXPONENT_WIDTH-1:0] exponent;
  logic [WINDOW-1:0] significand;
  csa_float_normalize #(.WIDTH(WINDOW), .EXPONENT_WIDTH(EXPONENT_WIDTH)) u_normalize (
      .exponent(window_exponent), .significand(magnitude),
      .normal_exponent(exponent), .normal_significand(significand)
  );

  logic sign, sum_is_zero;
  assign sum_is_zero = !significand[WINDOW-1];
  always_comb begin
    if (product_is_infinite) sign = product_sign;
    else if (c_is_infinite) sign = c_sign;
    else if (sum_is_zero) sign = product_sign && c_sign;
    else sign = c_is_larger ? c_sign : product_sign;
  end

  logic product_is_nan, infinities_cancel;
  assign product_is_nan = a_is_nan || b_is_nan || (product_is_infinite && product_is_zero);
  assign infinities_cancel = product_is_infinite && c_is_infinite && subtract;

  csa_float_round #(
      .EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS), .WIDTH(WINDOW)
  ) u_round (
      .sign, .exponent, .significand, .is_infinite(product_is_infinite || c_is_infinite),
      .is_nan(product_is_nan || c_is_nan || infinities_cancel), .result
  );
endmodule
