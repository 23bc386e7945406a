// The square root of a float: halves the exponent, takes the root of the significand and rounds.
//
// The root comes from a restoring recurrence, with one row of the array for each bit. What remains
// after the last row gives the sticky bit.
module csa_float_sqrt #(
    parameter int EXPONENT_BITS = 8,
    parameter int FRACTION_BITS = 23
) (
    input  logic [EXPONENT_BITS+FRACTION_BITS:0] a,
    output logic [EXPONENT_BITS+FRACTION_BITS:0] result
);
  localparam int PRECISION = FRACTION_BITS + 1;
  localparam int EXPONENT_WIDTH = EXPONENT_BITS + 2;
  localparam logic signed [EXPONENT_WIDTH-1:0] BIAS = (1 << (EXPONENT_BITS - 1)) - 1;

  logic a_sign, a_is_zero, a_is_infinite, a_is_nan;
  logic signed [EXPONENT_WIDTH-1:0] a_exponent;
  logic [PRECISION-1:0] a_significand;
  csa_float_unpack #(.EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS)) u_unpack_a (
      .value(a), .sign(a_sign), .exponent(a_exponent), .significand(a_significand),
      .is_zero(a_is_zero), .is_infinite(a_is_infinite), .is_nan(a_is_nan)
  );

  // Halving the exponent halves its bias too, so the bias is added once more first. An odd exponent
  // gives a factor of 2 to the radicand, which then lies in [1, 4).
  logic is_odd;
  logic [EXPONENT_WIDTH-2:0] exponent;
  assign {exponent, is_odd} = a_exponent + BIAS;

  // These are fixed-point numbers with 3 bits before the point and PRECISION bits after it.
  logic [PRECISION+2:0] radicand, root, place, remainder, difference;
  assign radicand = is_odd ? {1'b0, a_significand, 2'b00} : {2'b00, a_significand, 1'b0};

  // Each row tries to add `place` to the root, which adds `(2 * root + place) * place` to its
  // square. The remainder is `(radicand - root ** 2) / place`, so no row needs a multiplier.
  logic fits;
  always_comb begin
    root = '0;
    place = {3'b001, {PRECISION{1'b0}}};
    remainder = radicand;
    for (int row = 0; row <= PRECISION; row++) begin
      // The difference lies between -4 and 4, so its top bit is its sign.
      difference = remainder - ((root << 1) | place);
      fits = !difference[PRECISION+2];
      root = fits ? root | place : root;
      remainder = (fits ? difference : remainder) << 1;
      place = place >> 1;
    end
  end

  // The root of -0 is -0, and that of any other negative number is a NaN.
  logic is_nan;
  assign is_nan = a_is_nan || (a_sign && !a_is_zero);

  csa_float_round #(
      .EXPONENT_BITS(EXPONENT_BITS), .FRACTION_BITS(FRACTION_BITS), .MAY_UNDERFLOW(1'b0)
  ) u_round (
      .sign(a_sign), .exponent({1'b0, exponent}),
      .significand({root[PRECISION:0], remainder != '0}), .is_infinite(a_is_infinite), .is_nan,
      .result
  );
endmodule
