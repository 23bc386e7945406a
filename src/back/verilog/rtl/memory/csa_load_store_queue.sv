// A load-store queue: orders the accesses of a loop by comparing their addresses.
//
// Access n of the member at position P is entry n * MEMBERS + P. The queue holds ENTRIES entries
// from the oldest that has not left. In each cycle, the oldest access of each member may go:
//
// - one that is given up, at once;
// - a store, once every earlier entry has left;
// - a load, once every earlier store is given up or has an address. If one has the load's address,
//   the load waits until the latest such store is issued, and takes its value.
//
// Port i has bit or field i of each vector. The members come first, in the order of their
// positions, and then the announces in that of their stores.
module csa_load_store_queue #(
    parameter int MEMBERS = 2,
    parameter int STORES = 1,
    parameter logic [MEMBERS-1:0] IS_STORE = 2,
    parameter int ENTRIES = 32,
    parameter int IN_FLIGHT = 64
) (
    input  logic                                             clock,
    input  logic                                             reset,
    input  logic [                       MEMBERS+STORES-1:0] issue,
    input  logic [(MEMBERS+STORES)*csa_pkg::ACCESS_BITS-1:0] issued,
    output logic [                       MEMBERS+STORES-1:0] grant,
    output logic [(MEMBERS+STORES)*csa_pkg::ACCESS_BITS-1:0] granted
);
  localparam int ACCESS_BITS = csa_pkg::ACCESS_BITS;
  localparam int ADDRESS_BITS = csa_pkg::ADDRESS_BITS;
  // The most entries that one member has in the queue.
  localparam int WINDOW = (ENTRIES + MEMBERS - 1) / MEMBERS;

  // The number of each member's next entry. The numbers wrap, so only their differences count.
  logic [MEMBERS*32-1:0] entry;
  logic [31:0] oldest_entry;
  always_comb begin
    oldest_entry = entry[31:0];
    for (int i = 1; i < MEMBERS; i++) begin
      if ($signed(entry[32*i+:32] - oldest_entry) < 0) oldest_entry = entry[32*i+:32];
    end
  end

  // Bit or field WINDOW * i + j describes the access of member i that is j after its oldest. To the
  // other loads, a load's accesses are as if given up.
  logic [MEMBERS*WINDOW-1:0] is_issued, is_given_up, has_address;
  logic [MEMBERS*WINDOW*ADDRESS_BITS-1:0] addresses;
  logic [MEMBERS*WINDOW*64-1:0] values;
  logic unused;
  assign unused = ^{is_issued, is_given_up, has_address, addresses, values};

  for (genvar i = 0; i < MEMBERS; i++) begin : member
    csa_pkg::access_t access;
    logic [31:0] age;
    logic is_waiting, may_go;

    assign age = entry[32*i+:32] - oldest_entry;
    assign grant[i] = is_waiting && age < ENTRIES && (may_go || !access.uses_memory);
    always_ff @(posedge clock) begin
      if (reset) entry[32*i+:32] <= i;
      else if (grant[i]) entry[32*i+:32] <= entry[32*i+:32] + MEMBERS;
    end

    if (IS_STORE[i]) begin : store
      localparam logic [MEMBERS-1:0] EARLIER_STORES = IS_STORE << (MEMBERS - i);
      localparam int ANNOUNCE = MEMBERS + $countones(EARLIER_STORES);

      csa_queued_store #(.WINDOW(WINDOW), .IN_FLIGHT(IN_FLIGHT)) waiting (
          .clock, .reset,
          .issue(issue[i]), .issued(issued[ACCESS_BITS*i+:ACCESS_BITS]),
          .grant(grant[i]), .oldest(access),
          .announce_issue(issue[ANNOUNCE]), .announced(issued[ACCESS_BITS*ANNOUNCE+:ACCESS_BITS]),
          .announce_grant(grant[ANNOUNCE]),
          .is_issued(is_issued[WINDOW*i+:WINDOW]),
          .is_given_up(is_given_up[WINDOW*i+:WINDOW]),
          .has_address(has_address[WINDOW*i+:WINDOW]),
          .address(addresses[WINDOW*ADDRESS_BITS*i+:WINDOW*ADDRESS_BITS]),
          .data(values[WINDOW*64*i+:WINDOW*64])
      );
      assign is_waiting = is_issued[WINDOW*i];
      assign may_go = age == 0;
      assign granted[ACCESS_BITS*i+:ACCESS_BITS] = access;

      // An announce only sends `done`.
      csa_pkg::access_t announce;
      always_comb begin
        announce = '0;
        announce.sends_done = 1'b1;
      end
      assign granted[ACCESS_BITS*ANNOUNCE+:ACCESS_BITS] = announce;
    end else begin : load
      logic [$clog2(IN_FLIGHT+1)-1:0] count;
      csa_waiting_queue #(.WIDTH(ACCESS_BITS), .DEPTH(IN_FLIGHT)) waiting (
          .clock, .reset, .push(issue[i]), .pushed(issued[ACCESS_BITS*i+:ACCESS_BITS]),
          .pop(grant[i]), .count, .oldest(access)
      );
      assign is_waiting = count != 0;
      assign is_issued[WINDOW*i+:WINDOW] = '0;
      assign is_given_up[WINDOW*i+:WINDOW] = {WINDOW{1'b1}};
      assign has_address[WINDOW*i+:WINDOW] = '0;
      assign addresses[WINDOW*ADDRESS_BITS*i+:WINDOW*ADDRESS_BITS] = 0;
      assign values[WINDOW*64*i+:WINDOW*64] = 0;

      // Search the earlier stores for the latest one with this load's address.
      logic all_are_known, has_match, match_is_issued, is_earlier, is_match;
      logic [31:0] store_age, match_age;
      logic [63:0] match_value;
      always_comb begin
        all_are_known = 1'b1;
        has_match = 1'b0;
        match_is_issued = 1'b0;
        match_age = 0;
        match_value = 0;
        for (int k = 0; k < MEMBERS * WINDOW; k++) begin
          store_age = entry[32*(k/WINDOW)+:32] - oldest_entry + MEMBERS * (k % WINDOW);
          is_earlier = store_age < age && !is_given_up[k];
          is_match = is_earlier && addresses[ADDRESS_BITS*k+:ADDRESS_BITS] == access.address;
          if (is_earlier && !has_address[k]) all_are_known = 1'b0;
          if (is_match && store_age >= match_age) begin
            has_match = 1'b1;
            match_is_issued = is_issued[k];
            match_age = store_age;
            match_value = values[64*k+:64];
          end
        end
      end
      assign may_go = all_are_known && (match_is_issued || !has_match);

      csa_pkg::access_t forwarded;
      always_comb begin
        forwarded = access;
        if (access.uses_memory && has_match) begin
          forwarded.uses_memory = 1'b0;
          forwarded.data = match_value;
        end
      end
      assign granted[ACCESS_BITS*i+:ACCESS_BITS] = forwarded;
    end
  end
endmodule
