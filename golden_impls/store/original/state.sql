-- The carts and the orders in Medusa's database, as JSON for tasks.yaml.
select json_build_object(
  'carts', (select coalesce(json_agg(carts), '[]') from (
    select id, completed_at is not null as ordered, (
      select json_agg(json_build_object('product', product_title, 'variant', variant_title, 'quantity', quantity))
      from cart_line_item where cart_id = cart.id and deleted_at is null
    ) as lines
    from cart
  ) carts),
  'orders', (select coalesce(json_agg(orders), '[]') from (
    select o.id, display_id as number, email, first_name, last_name, address_1, city, postal_code, country_code, phone, (
      select json_agg(json_build_object('product', product_title, 'variant', variant_title, 'quantity', quantity))
      from order_item join order_line_item on order_line_item.id = item_id where order_id = o.id
    ) as lines, (
      select json_agg(name)
      from order_shipping join order_shipping_method m on m.id = shipping_method_id where order_id = o.id
    ) as shipping, (
      select json_agg(json_build_object('provider', provider_id, 'amount', amount))
      from order_payment_collection join payment using (payment_collection_id) where order_id = o.id
    ) as payments
    from "order" o join order_address on order_address.id = shipping_address_id
  ) orders)
);
